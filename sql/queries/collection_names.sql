SELECT collection_key, collection FROM stored.collections
