modules: [app/1.0]
prefix: /srv/apps
robot: [recipes]
rules: [policy.yaml]
easyblocks: [blocks]
optarch: GENERIC
sandbox: false
offline: true
