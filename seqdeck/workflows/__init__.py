"""The steps that the commands, the app and the API share. Nothing in this package prints."""
