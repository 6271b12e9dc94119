name: yolith
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - verilator>=5.036,<6
  - iverilog>=12
  - yosys>=0.60
  - pytorch-cpu>=2.5,<3
  - torchvision=*=cpu*
  - ccache
  - cxx-compiler
  - make
  - tk
