"""Readers and decoders for cameras, CAN and wearables."""
