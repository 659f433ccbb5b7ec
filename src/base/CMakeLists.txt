# Errors, ids, addresses, lane masks and text helpers. Includes no other layer.
lanedb_layer(base fmt::fmt)
