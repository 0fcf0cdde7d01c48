(SELECT p FROM {store}.profiles WHERE {has_id})
