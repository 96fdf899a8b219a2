printf 'Password: '
read -r typed
[ "$BOOTFARM_RUN" = 3 ] && [ -e stall ] && exec sleep 600
[ "$BOOTFARM_RUN" = 2 ] && exec printf 'READY\nKernel panic - not syncing: after ready\n'
echo READY
