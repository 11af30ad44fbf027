runner_mapping:
  linux.2xlarge: l-x86iavx512-8-64
  linux.4xlarge: l-x86iavx512-16-128
  linux.g5.4xlarge.nvidia.gpu: l-x86aavx2-29-113-a10g
