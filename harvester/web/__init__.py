"""All HTTP: a package for each resource, with its pages, its part of the API, its forms and its addresses."""
