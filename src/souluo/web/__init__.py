"""The search site, the JSON API and the console: a thin shell over the API."""
