"""DATA in each of its forms, as a list of clips. No audio is decoded here."""
