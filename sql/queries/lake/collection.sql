SELECT * FROM collections WHERE collection = $name
