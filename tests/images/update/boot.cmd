# Boots the first slot of BOOT_ORDER that has tries left, as RAUC expects.
setenv kept BOOT_ORDER BOOT_A_LEFT BOOT_B_LEFT calibration serial_number
setenv slot
if run load_state; then
  for name in ${BOOT_ORDER}; do
    if test -z "${slot}" && test ${name} = A && test ${BOOT_A_LEFT} -gt 0; then
      setenv slot A; setenv part 2; setexpr BOOT_A_LEFT ${BOOT_A_LEFT} - 1
    fi
    if test -z "${slot}" && test ${name} = B && test ${BOOT_B_LEFT} -gt 0; then
      setenv slot B; setenv part 3; setexpr BOOT_B_LEFT ${BOOT_B_LEFT} - 1
    fi
  done
fi
if test -z "${slot}"; then
  echo No slot can be booted
  exit
fi
run save_state
setenv bootargs console=ttyAMA0 root=/dev/vda${part} ro rauc.slot=${slot} panic=-1 quiet
load virtio 0:${part} ${kernel_addr_r} /boot/Image && booti ${kernel_addr_r} - ${fdtcontroladdr}
reset
