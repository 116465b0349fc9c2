"""What a saved model does with new rows."""
