// SPDX-License-Identifier: GPL-2.0-or-later
// Gives the program the same random bytes, times and file identities in every run. Valgrind itself
// lays out its memory the same way each time.

#include "repeatable.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>
#include "records.h"

// NOLINTBEGIN(performance-no-int-to-ptr): a system call's arguments are the program's addresses.

enum { at_ignore = 1, at_entry = 9, at_random = 25, new_year_2020 = 1577836800, most_files = 1024 };

static ULong dice, milliseconds, bytes_written;
static Bool is_random_device[most_files];

static void fill_with_dice(UWord address, UWord size) {
  for (UWord i = 0; i < size; ++i)
    ((UChar*)address)[i] =
        (UChar)((dice = dice * 6364136223846793005ULL + 1442695040888963407ULL) >> 56);
}

void pin_start(void) {
  static UChar random_bytes[16];
  VG_(do_syscall)(__NR_umask, 022, 0, 0, 0, 0, 0, 0, 0);
  fill_with_dice((UWord)random_bytes, sizeof random_bytes);
  HChar** variable = VG_(client_envp);
  // Valgrind's own helper library is of no use here, and need not be installed.
  for (; *variable != NULL; ++variable)
    if (VG_STREQN(11, *variable, "LD_PRELOAD="))
      (*variable)[11] = '\0';
  for (UWord* entry = (UWord*)(variable + 1); entry[0] != 0; entry += 2) {
    if (entry[0] == at_random)
      entry[1] = (UWord)random_bytes;
    // What Valgrind hides of the kernel's still has its random address.
    if (entry[0] == at_ignore)
      entry[1] = 0;
    if (entry[0] == at_entry)
      load_bias = entry[1];
  }
}

static ULong read_counter(void) {
  return ++milliseconds * 1000000;
}

static void read_counter_and_cpu(VexGuestAMD64State* guest) {
  const ULong counter = read_counter();
  guest->guest_RAX = (UInt)counter;
  guest->guest_RDX = counter >> 32;
  guest->guest_RCX = 0;
}

/// Bit 32 says that it succeeded.
static ULong read_random(void) {
  UInt value = 0;
  fill_with_dice((UWord)&value, sizeof value);
  return 1ULL << 32 | value;
}

void pin_instruction(IRDirty* call) {
  const HChar* name = call->cee->name;
  void* own = VG_(strstr)(name, "_RDTSCP")  ? (void*)read_counter_and_cpu
              : VG_(strstr)(name, "_RDTSC") ? (void*)read_counter
              : VG_(strstr)(name, "_RDRAND") || VG_(strstr)(name, "_RDSEED") ? (void*)read_random
                                                                             : NULL;
  if (own != NULL)
    call->cee = mkIRCallee(call->cee->regparms, name, own);
}

/// Two words: seconds, and their parts. Each look at a clock takes a millisecond.
static void pin_time(UWord address, ULong parts_in_a_millisecond) {
  if (address == 0)
    return;
  ((ULong*)address)[0] = new_year_2020 + ++milliseconds / 1000;
  ((ULong*)address)[1] = milliseconds % 1000 * parts_in_a_millisecond;
}

/// Files are numbered as they are met, so that a program can still tell two apart.
static ULong pinned_inode(ULong inode) {
  static ULong met[most_files];
  ULong place = 0;
  while (place + 1 < most_files && met[place] != 0 && met[place] != inode)
    ++place;
  met[place] = inode;
  return place + 1;
}

static void pin_status(struct vki_stat* status) {
  status->st_ino = pinned_inode(status->st_ino ^ status->st_dev << 40);
  status->st_dev = 1;
  status->st_blocks = (status->st_size + 511) / 512;
  status->st_atime = status->st_mtime = status->st_ctime = new_year_2020;
  status->st_atime_nsec = status->st_mtime_nsec = status->st_ctime_nsec = 0;
}

static void pin_extended_status(struct vki_statx* status) {
  status->stx_ino = pinned_inode(status->stx_ino ^
                                 (ULong)(status->stx_dev_major << 8 | status->stx_dev_minor) << 40);
  status->stx_dev_major = status->stx_dev_minor = 0;
  status->stx_blocks = (status->stx_size + 511) / 512;
  status->stx_atime = status->stx_btime = status->stx_ctime = status->stx_mtime =
      (struct vki_statx_timestamp){.tv_sec = new_year_2020};
  // The mount's id follows.
  *(ULong*)(&status->stx_dev_minor + 1) = 0;
}

static void note_opened(UWord file, const HChar* path) {
  if (file < most_files)
    is_random_device[file] = VG_STREQ(path, "/dev/urandom") || VG_STREQ(path, "/dev/random");
  if (VG_STREQN(6, path, "/proc/") || VG_STREQN(5, path, "/sys/"))
    oddities |= trace_read_host;
}

static void pin_result(ThreadId thread, ULong value) {
  VG_(set_shadow_regs_area)(thread, 0, RESULT, sizeof value, (const UChar*)&value);
}

void before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count) {
  (void)thread, (void)count;
  if (number == __NR_exit_group || number == __NR_exit)
    oddities |= trace_called_exit;
  else if (number == __NR_clone && (arguments[0] & VKI_CLONE_THREAD) != 0)
    oddities |= trace_made_thread;
  else if (number == __NR_clone || number == __NR_fork || number == __NR_vfork)
    oddities |= trace_made_process;
}

void after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count, SysRes result) {
  (void)count;
  if (sr_isError(result))
    return;
  switch (number) {
    case __NR_open:
    case __NR_openat:
      note_opened(sr_Res(result), (const HChar*)arguments[number == __NR_openat]);
      break;
    case __NR_close:
      note_opened(arguments[0], "");
      break;
    case __NR_read:
      if (arguments[0] < most_files && is_random_device[arguments[0]])
        fill_with_dice(arguments[1], sr_Res(result));
      break;
    case __NR_getrandom:
      fill_with_dice(arguments[0], sr_Res(result));
      break;
    case __NR_clock_gettime:
      pin_time(arguments[1], 1000000);
      break;
    case __NR_gettimeofday:
      pin_time(arguments[0], 1000);
      break;
    case __NR_time:
      pin_result(thread, new_year_2020 + ++milliseconds / 1000);
      if (arguments[0] != 0)
        *(ULong*)arguments[0] = new_year_2020 + milliseconds / 1000;
      break;
    case __NR_times:
      pin_result(thread, ++milliseconds / 10);
      if (arguments[0] != 0)
        *(struct vki_tms*)arguments[0] = (struct vki_tms){.tms_utime = (Long)milliseconds / 10};
      break;
    case __NR_getrusage:
      VG_(memset)((void*)arguments[1], 0, sizeof(struct vki_rusage));
      break;
    case __NR_sysinfo:
      *(struct vki_sysinfo*)arguments[0] = (struct vki_sysinfo){
          .totalram = 1UL << 30, .freeram = 1UL << 29, .procs = 1, .mem_unit = 1};
      break;
    case __NR_stat:
    case __NR_fstat:
    case __NR_lstat:
    case __NR_newfstatat:
      pin_status((struct vki_stat*)arguments[number == __NR_newfstatat ? 2 : 1]);
      break;
    case __NR_statx:
      pin_extended_status((struct vki_statx*)arguments[4]);
      break;
    case __NR_write:
    case __NR_writev:
    case __NR_pwrite64:
    case __NR_sendfile:
    case __NR_copy_file_range:
      if ((bytes_written += sr_Res(result)) > most_output)
        stop_program(trace_out_of_output);
      break;
    default:
      break;
  }
}

// NOLINTEND(performance-no-int-to-ptr)
