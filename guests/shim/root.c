#include "root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { path_bytes = 4400 };

/// Nothing can be made in a folder that has been removed, or be mounted on it.
static bool cover_with_dead_folder(const char* path) {
  char dead[path_bytes];
  snprintf(dead, sizeof dead, "%s/dead", path);
  if (mount("tmpfs", path, "tmpfs", 0, NULL) != 0)
    return false;
  const int cover = open(path, O_PATH | O_CLOEXEC);
  return mkdir(dead, 0) == 0 && mount(dead, path, NULL, MS_BIND, NULL) == 0 &&
         unlinkat(cover, "dead", AT_REMOVEDIR) == 0;
}

/// Shows an entry of the current folder at `place`.
static bool show_entry(const char* name, const char* place) {
  char target[path_bytes] = {0};
  struct stat entry;
  if (readlink(name, target, sizeof target - 1) > 0)
    return symlink(target, place) == 0;
  return stat(name, &entry) == 0 &&
         (S_ISDIR(entry.st_mode) ? mkdir(place, 0) : mknod(place, S_IFREG, 0)) == 0 &&
         mount(name, place, NULL, MS_BIND | MS_REC, NULL) == 0;
}

/// Covers an entry's folder with one that has all its other entries.
static bool cover_without(const char* path) {
  const char* name = strrchr(path, '/') + 1;
  char folder[path_bytes];
  snprintf(folder, sizeof folder, "%.*s", (int)(name - path - 1), path);
  DIR* entries = chdir(folder) == 0 ? opendir(".") : NULL;
  if (entries == NULL)
    return false;
  bool done = mount("tmpfs", folder, "tmpfs", 0, "mode=755") == 0;
  for (const struct dirent* entry = NULL; done && (entry = readdir(entries)) != NULL;) {
    char place[2 * path_bytes];
    snprintf(place, sizeof place, "%s/%s", folder, entry->d_name);
    done = strcmp(entry->d_name, name) == 0 || access(place, F_OK) == 0 ||
           show_entry(entry->d_name, place);
  }
  closedir(entries);
  return chdir("/") == 0 && done;
}

bool spoil(const char* path) {
  struct stat before;
  struct statvfs root;
  if (lstat(path, &before) != 0 || statvfs("/", &root) != 0)
    return false;
  const bool read_only = (root.f_flag & ST_RDONLY) != 0;
  if (read_only)
    mount(NULL, "/", NULL, MS_REMOUNT, NULL);
  // An initrd may have mounted something there already.
  while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
    continue;

  char aside[path_bytes];
  snprintf(aside, sizeof aside, "%s.bootfarm-aside", path);
  const bool done = rename(path, aside) == 0 &&
                    (!S_ISDIR(before.st_mode) || close(open(path, O_WRONLY | O_CREAT, 0)) == 0);
  const int error = errno;
  if (read_only)
    mount(NULL, "/", NULL, MS_REMOUNT | MS_RDONLY, NULL);
  errno = error;
  // A squashfs cannot be changed at all, and an overlay cannot rename a folder. A cover on / itself
  // would go unseen, so a folder there stays, and is only of no use.
  if (!done && (error == EROFS || error == EXDEV))
    return S_ISDIR(before.st_mode) && strrchr(path, '/') == path ? cover_with_dead_folder(path)
                                                                 : cover_without(path);
  return done;
}

/// Gives the type that has mounted, or else null.
static const char* mount_any(const char* device, char* types, bool is_writable, const char* flags) {
  for (const char* type = NULL; (type = strsep(&types, ",")) != NULL;)
    if ((is_writable && mount(device, "/root", type, MS_SILENT, flags) == 0) ||
        mount(device, "/root", type, MS_SILENT | MS_RDONLY, flags) == 0)
      return type;
  return NULL;
}

static void log_line(const char* line) {
  const int log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
  if (write(log, line, strlen(line)) < 0)
    fputs(line + strlen("<6>"), stdout);
  close(log);
}

bool mount_root(const char* order) {
  enum { tries = 3000, pause_us = 10000 };
  char init[256];
  char device[256];
  char mode[3];
  char types[256];
  char flags[1024];
  if (sscanf(order, "%255s %255s %2s %255s %1023s", init, device, mode, types, flags) != 5 ||
      mount("devtmpfs", "/dev", "devtmpfs", 0, NULL) != 0)
    return false;
  if (strcmp(types, "-") == 0)
    snprintf(types, sizeof types, "squashfs,erofs,cramfs,romfs,f2fs,btrfs,xfs,ext4,vfat");
  struct stat node;
  for (int tried = 0; stat(device, &node) != 0 && tried < tries; ++tried)
    usleep(pause_us);
  const char* type =
      mount_any(device, types, strcmp(mode, "rw") == 0, strcmp(flags, "-") == 0 ? NULL : flags);
  struct statvfs root;
  if (type == NULL || statvfs("/root", &root) != 0)
    return false;

  // A profile may have these two lines of the kernel's as its markers.
  char line[600];
  snprintf(line, sizeof line, "<6>VFS: Mounted root (%s filesystem)%s on device %u:%u.\n", type,
           (root.f_flag & ST_RDONLY) != 0 ? " readonly" : "", major(node.st_rdev),
           minor(node.st_rdev));
  log_line(line);
  snprintf(line, sizeof line, "<6>Run %s as init process\n", init);
  log_line(line);
  mount("/dev", "/root/dev", NULL, MS_MOVE, NULL);
  return chdir("/root") == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0;
}

bool will_switch_root(void) {
  static char script[1 << 16];
  const int init = open("/init", O_RDONLY | O_CLOEXEC);
  const bool is_script = read(init, script, sizeof script - 1) > 2 && strncmp(script, "#!", 2) == 0;
  close(init);
  return access("/etc/initrd-release", F_OK) == 0 ||
         (is_script &&
          (strstr(script, "switch_root") != NULL || strstr(script, "run-init") != NULL));
}
