"""The host's ways into a core: registers, the serial link, the boot flash and the LEDs."""
