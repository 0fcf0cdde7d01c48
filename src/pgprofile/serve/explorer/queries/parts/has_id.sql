id = {id}
