"""The routes, a module for each part of the page. Each is a thin layer over the project."""
