"""The studio: a project in the browser, from a card to a finished survey."""
