"""What every front shares: text that is safe to print, and the arguments that users type."""
