- resource: qpu
  mode: MODE_1
  plugin:
    type: hres/lua
    maintenance_cycle: 30
    config:
      - {name: path, value: sessions.lua}
      - {name: command, value: qpuctl}
  layers:
    - {layer_name: east, nodes: ["q[1-2]"], count: 4}
    - {layer_name: west, nodes: ["q[3-4]"], count: 4}
