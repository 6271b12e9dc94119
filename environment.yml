name: yolith
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - verilator>=5.036,<6
  - iverilog>=13,<14
  - yosys>=0.69,<1
  - pytorch-cpu>=2.13,<3
  - torchvision=*=cpu*
  - ccache
  - cxx-compiler
  - make
  - tk
