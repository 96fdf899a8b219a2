echo booting
[ -e hold -a "$BOOTFARM_RUN" = 4 ] && { touch begun; sleep 50; }
echo READY
