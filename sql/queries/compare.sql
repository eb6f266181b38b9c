SELECT * FROM compare($base, $new, threshold := $threshold)
