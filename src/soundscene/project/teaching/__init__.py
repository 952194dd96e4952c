"""Teach a model in a dialogue: answers, a head that is refitted at once, and what to ask next."""
