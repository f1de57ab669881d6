"""Skip lists: parse, match, classify."""
