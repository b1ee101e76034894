"""Tables in, `Examples` out."""
