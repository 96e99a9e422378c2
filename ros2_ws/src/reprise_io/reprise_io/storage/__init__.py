"""The file formats of bags, read message by message without decoding. What is damaged is noted, and passed over."""
