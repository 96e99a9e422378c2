"""What every reprise package shares: topics, images, bags, episodes and model files."""
