/* fake_daemon sets this. */
unsigned int plugin_version;
