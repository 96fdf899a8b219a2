# The boot state has two copies, each a CRC, a counter and the variables, and the older is replaced.
# This U-Boot knows only the plain form, so the CRC is moved over the counter and back.
setenv load_copy 'virtio read 48000003 ${copy} 20 && setexpr.b age *48000007 && cp.b 48000003 48100000 4 && cp.b 48100000 48000004 4 && env import -c 48000004 3fff'
setenv other_copy 'setexpr copy 1080 - ${copy}'
setenv load_state 'virtio read 48000000 800 1; setexpr.b first *48000004; virtio read 48000000 880 1; setexpr.b second *48000004; setenv copy 800; if itest 0x${second} > 0x${first}; then run other_copy; fi; run load_copy || run other_copy load_copy'
setenv save_state 'env export -c -s 3fff 48000004 ${kept}; cp.b 48000004 48100000 4; cp.b 48100000 48000003 4; setexpr age ${age} + 1; mw.b 48000007 ${age}; run other_copy; virtio write 48000003 ${copy} 20'
