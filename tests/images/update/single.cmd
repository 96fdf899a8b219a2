# The boot state has one copy: a CRC, and then the variables.
setenv load_state 'virtio read 48000000 800 20 && env import -c 48000000 4000'
setenv save_state 'env export -c -s 4000 48000000 ${kept} && virtio write 48000000 800 20'
