name: slow
version: "1.0"
easyblock: Bundle
postinstallcmds: ["echo whole > %(installdir)s/note", "test ! -e /srv/hang || { touch /srv/hanging; sleep 60; }"]
