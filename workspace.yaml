load_from:
  - python_module:
      module_name: recsys_dagster
