"""What the two command lines share: their commands' shape, and their output."""
