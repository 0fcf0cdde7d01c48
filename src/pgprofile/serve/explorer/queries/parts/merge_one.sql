(SELECT p FROM {store}.profiles WHERE id = {id})
