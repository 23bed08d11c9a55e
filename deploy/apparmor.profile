# Lets the service make the user namespaces of Chromium's sandbox, which Ubuntu 23.10 and later refuse by default.
# It restricts nothing. harvester@.service asks for it by name.
abi <abi/4.0>,

profile harvester flags=(unconfined) {
  userns,
}
