echo "Linux version 6.12"
sleep 0.2
echo READY
