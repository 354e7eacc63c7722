"""The HTTP service, which judges one consignment per request."""
