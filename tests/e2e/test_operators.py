"""Each fault operator, on what GCC makes for each architecture."""

import csv
import io
import re
import subprocess

import pytest

from harness import DATA, Farm

COMPILERS = {"x86_64": ["x86_64-linux-gnu-gcc"], "aarch64": ["aarch64-linux-gnu-gcc"],
             "thumb": ["arm-linux-gnueabihf-gcc", "-mthumb"],
             "arm": ["arm-linux-gnueabihf-gcc", "-marm"], "riscv64": ["riscv64-linux-gnu-gcc"]}


class Program:
    def __init__(self, folder, arch, source, *flags):
        self.farm = Farm(folder)
        self.emulator = "qemu-" + arch.replace("thumb", "arm")
        subprocess.run([*COMPILERS[arch], "-static", "-w", *flags, source, "-o", folder / "program",
                        "-lm"], check=True)
        sections = subprocess.check_output(["readelf", "-SW", folder / "program"], text=True)
        address, offset = re.search(r"\.text +PROGBITS +(\w+) (\w+)", sections).groups()
        self.shift = int(offset, 16) - int(address, 16)
        self.sites = list(csv.DictReader(io.StringIO(
            self.farm("mechanism", "sites", "program").stdout)))

    def of(self, function, *operators):
        return [site for site in self.sites
                if site["function"] == function and site["operator"] in operators]

    def output(self, site=None):
        file = bytearray((self.farm.folder / "program").read_bytes())
        for address, text in re.findall(r"(\w+)=(\w+)", site["patches"] if site else ""):
            at = int(address, 16) + self.shift
            file[at:at + len(text) // 2] = bytes.fromhex(text)
        mutant = self.farm.folder / "mutant"
        mutant.write_bytes(file)
        mutant.chmod(0o755)
        return [int(line) for line in subprocess.check_output([self.emulator, mutant]).split()]

    def changes(self, site):
        return [pair for pair in zip(self.output(), self.output(site), strict=True)
                if pair[0] != pair[1]]


@pytest.fixture(scope="module", params=COMPILERS)
def constructs(request, tmp_path_factory):
    return Program(tmp_path_factory.mktemp("constructs"), request.param,
                   DATA / "programs/constructs.c", "-g")


@pytest.mark.parametrize("operator, function, golden, mutated", [
    ("OMVIV", "omviv", 7, None), ("OWVAV", "omviv", 7, None), ("OWVAV", "zero", 0, None),
    ("OMVAV", "omvav", 7, 1), ("OMVAE", "omvae", 7, 1), ("OMIA", "omia", 1, 7),
    ("OMLAC", "omlac", 1, 7), ("OMLOC", "omloc", 7, 1), ("OWPFV", "owpfv", 1, 2),
    ("OWAEP", "owaep", 8, 1), ("OMFC", "omfc", 1, 0), ("OMIFS", "omifs", 7, 1),
    ("OMIEB", "omieb", 7, 8), ("OMLPA", "omlpa", 30, 3), ("OMIEB", "omieb_last", 7, 8),
    ("OMIA", "omia_float", 1, 7), ("OMLAC", "mixed", 1, 7)])
def test_each_operator_does_what_its_name_says(constructs, operator, function, golden, mutated):
    (site,) = constructs.of(function, operator)
    ((old, new),) = constructs.changes(site)
    assert (old, new) == (golden, new if mutated is None else mutated)
    lines = (DATA / "programs/constructs.c").read_text().splitlines()
    assert site["source"] == lines[int(site["location"].split(":")[1]) - 1].strip()


@pytest.mark.parametrize("arch", COMPILERS)
@pytest.mark.parametrize("flags", [["-g"], [], ["-g", "-O2"]], ids=" ".join)
def test_look_alikes_are_not_mislabelled(tmp_path, arch, flags):
    program = Program(tmp_path, arch, DATA / "programs/constructs.c", "-fno-inline", *flags)

    def sure(function, *operators):
        return [site["change"] for site in program.of(function, *operators)
                if site["sure"] == "true"]
    assert sure("mixed", "OMLOC") == []
    assert sure("choice", "OMLAC", "OMLOC", "OMIA", "OMIFS", "OMIEB") == []
    assert len(sure("floating", "OMFC")) <= 1, "only show() is a statement"
    if flags == ["-g"]:
        assert sure("mixed", "OMLAC") == ["`c >= 5` is left out of the &&"]


def test_a_site_is_not_sure_where_its_patch_does_more_or_less(tmp_path):
    source = tmp_path / "odd.c"
    source.write_text("""struct point { int x, y; };
void merged(struct point* p) {
  p->x = 1;
  p->y = 2;
}
void hinted(int a, int b, volatile int* out) {
  if (__builtin_expect(a > 1 && (b > 1 || a > 7), 0))
    *out = 1;
}
int main(void) { volatile int x = 1; x = 2; return 0; }
""")
    assert {site["sure"] for site in Program(tmp_path, "aarch64", source, "-g", "-O2").of(
        "merged", "OMVAV", "OMVAE")} <= {"false"}
    assert Program(tmp_path, "aarch64", source, "-g").of("hinted", "OMIA") == []
