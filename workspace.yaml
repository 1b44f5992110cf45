# Where Dagster finds the asset graph. `clawock up` passes this file to it.
load_from:
  - python_module:
      module_name: clawock_assets.definitions
      location_name: clawock
