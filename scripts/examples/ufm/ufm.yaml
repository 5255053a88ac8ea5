# Copy this to /etc/slurm/ufm.yaml on the controllers, for SlurmUser alone (mode 600).
url: https://ufm.example.org
token: an access token from UFM
# The authority that signed UFM's certificate. Leave this out if the system trusts it.
ca_file: /etc/slurm/ufm-ca.pem
# The GUIDs of each node's ports, as `ibstat -p` prints them there, without the 0x.
guids:
  n1: [0002c903000e0b71]
  n2: [0002c903000e0b72, 0002c903000e0b73]
