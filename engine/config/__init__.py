"""What a model and its training are set up with. All of it is plain data, and none of it imports torch."""
