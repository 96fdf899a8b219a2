#include "bootfarm_trace.h"

_Static_assert((BOOTFARM_ENTRIES & (BOOTFARM_ENTRIES - 1)) == 0 && BOOTFARM_ENTRIES >= 16,
               "BOOTFARM_ENTRIES is a power of two, from 16");

// On the wire: a number, the counter, a kind, an id, a value, and then their checksum.
enum { fields = 5, commands = 8 };

struct bootfarm_trace bootfarm_trace;

static uint32_t counter_rate;

static struct {
  uint32_t field[fields + 1];
  // The place of the field that is being read, plus one. 0 outside a command.
  uint32_t place;
  volatile struct bootfarm_entry queue[commands];
  volatile uint32_t received, done;
} input;

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
static inline uint32_t lock(void) {
  uint32_t state;
  __asm volatile("mrs %0, primask\n cpsid i" : "=r"(state)::"memory");
  return state;
}

static inline void unlock(uint32_t state) {
  __asm volatile("msr primask, %0" ::"r"(state) : "memory");
}
#else
#define lock bootfarm_lock
#define unlock bootfarm_unlock
#endif

static inline __attribute__((always_inline)) void put(uint32_t counter, uint32_t kind, uint32_t id,
                                                      uint32_t value) {
  const uint32_t written = bootfarm_trace.written;
  volatile struct bootfarm_entry* entry = &bootfarm_trace.entries[written % BOOTFARM_ENTRIES];
  entry->counter = counter;
  entry->kind = kind;
  entry->id = id;
  entry->value = value;
  bootfarm_trace.last_counter = counter;
  bootfarm_trace.written = written + 1;
}

void bootfarm_record(uint32_t kind, uint32_t id, uint32_t value) {
  const uint32_t state = lock();
  const uint32_t counter = bootfarm_counter();
  // Before the start the size is 0, and so all is lost. One entry is kept for the count.
  if (bootfarm_trace.written - bootfarm_trace.sent + 1 >= bootfarm_trace.size) {
    bootfarm_trace.lost += kind != bootfarm_time && bootfarm_trace.lost != UINT32_MAX;
  } else {
    if (bootfarm_trace.lost != 0)
      put(counter, bootfarm_lost, 0, bootfarm_trace.lost);
    bootfarm_trace.lost = 0;
    put(counter, kind, id, value);
  }
  unlock(state);
}

void bootfarm_trace_start(uint32_t counter_hz) {
  for (size_t i = 0; i < sizeof bootfarm_trace.magic; ++i)
    bootfarm_trace.magic[i] = "bootfarm trace 1"[i];
  counter_rate = counter_hz;
  const uint32_t state = lock();
  bootfarm_trace.size = BOOTFARM_ENTRIES;
  bootfarm_trace.size_complement = ~(uint32_t)BOOTFARM_ENTRIES;
  put(bootfarm_counter(), bootfarm_start, counter_hz,
      BOOTFARM_TASKS | BOOTFARM_SCHEDULING << 1 | BOOTFARM_PRIORITIES << 2 |
          BOOTFARM_INTERRUPTS << 3 | BOOTFARM_QUEUES << 4 | BOOTFARM_MUTEXES << 5 |
          BOOTFARM_HEAP << 6);
  unlock(state);
}

void bootfarm_record_name(uint32_t id, const char* name) {
  // The pieces of two names must not mix.
  const uint32_t state = lock();
  for (uint32_t piece = UINT32_MAX; piece >> 24 != 0;) {
    piece = 0;
    for (int shift = 0; shift < 32 && *name != '\0'; shift += 8)
      piece |= (uint32_t)(unsigned char)*name++ << shift;
    bootfarm_record(bootfarm_name, id, piece);
  }
  unlock(state);
}

void bootfarm_beat(uint32_t counts) {
  if (bootfarm_counter() - bootfarm_trace.last_counter >= counts)
    bootfarm_record(bootfarm_time, 0, 0);
}

static uint32_t checksum(const uint32_t* field) {
  uint32_t hash = 0x811c9dc5;
  for (int i = 0; i < fields; ++i) {
    hash = (hash ^ field[i]) * 0x9e3779b1;
    hash ^= hash >> 15;
  }
  return hash >> 16;
}

// In one write, so that other output can only come before it or after.
static void send_entry(uint32_t number) {
  const volatile struct bootfarm_entry* entry = &bootfarm_trace.entries[number % BOOTFARM_ENTRIES];
  uint32_t field[fields + 1] = {number & 0xffff, entry->counter, entry->kind,
                                entry->id,       entry->value,   0};
  field[fields] = checksum(field);
  char line[4 + 9 * (fields + 1)];
  char* at = line + sizeof line;
  *--at = '\n';
  for (int i = fields; i >= 0; --i) {
    do
      *--at = "0123456789abcdef"[field[i] & 15];
    while ((field[i] >>= 4) != 0);
    *--at = ' ';
  }
  *--at = 'f';
  *--at = 'b';
  *--at = '@';
  bootfarm_write(at, (size_t)(line + sizeof line - at));
}

void bootfarm_take_byte(char byte) {
  const bool is_digit = byte >= '0' && byte <= '9';
  if (byte == '!' || (byte == ' ' && input.place != 0 && input.place <= fields)) {
    input.place = byte == '!' ? 1 : input.place + 1;
    input.field[input.place - 1] = 0;
  } else if (input.place != 0 && (is_digit || (byte >= 'a' && byte <= 'f'))) {
    input.field[input.place - 1] =
        input.field[input.place - 1] << 4 | (uint32_t)(is_digit ? byte - '0' : byte - 'a' + 10);
  } else {
    // A command that is damaged, or finds no room, is dropped, and the monitor misses its answer.
    if (input.place == fields + 1 && input.field[fields] == checksum(input.field) &&
        input.received - input.done < commands) {
      volatile struct bootfarm_entry* command = &input.queue[input.received % commands];
      command->counter = input.field[0];
      command->kind = input.field[2];
      command->id = input.field[3];
      command->value = input.field[4];
      input.received = input.received + 1;
    }
    input.place = 0;
  }
}

void bootfarm_poll(void) {
  for (; input.done != input.received; input.done = input.done + 1) {
    const volatile struct bootfarm_entry* command = &input.queue[input.done % commands];
    const bool done = Steer(command->kind, command->id, command->value);
    bootfarm_record(bootfarm_acknowledge, command->counter, !done);
  }
  // So that deadlines pass in a quiet guest, and a loss is told at once.
  bootfarm_beat(bootfarm_trace.lost != 0 ? 0 : counter_rate / 100);
  for (const uint32_t end = bootfarm_trace.written; bootfarm_trace.sent != end;
       bootfarm_trace.sent = bootfarm_trace.sent + 1)
    send_entry(bootfarm_trace.sent);
}
