SELECT collection_key, collection FROM collections
