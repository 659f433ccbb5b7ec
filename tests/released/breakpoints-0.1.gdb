with breakpoint pending on -- break blur.cl:11 workitem 30,0,0
  condition -force $bpnum right > 2
with breakpoint pending on -- tbreak find_device
with breakpoint pending on -- dprintf blur.cl:3,"left is %g\n", left
  ignore $bpnum 30
with breakpoint pending on -- break check
disable $bpnum
catch fork 
