"""weft outside its checkout: installed, packaged, and built on by another project."""

import os
import shutil
import subprocess

import pytest
from flows import BENT_2D
from manual import blocks
from program import IS_MPICH, MPI_SETTINGS, PROGRAM, ROOT

pytestmark = pytest.mark.unsanitized

BUILD = PROGRAM.parent


def call(*command, folder):
    process = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | MPI_SETTINGS,
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def assert_runs_alone(program, folder):
    """From a folder of its own, with an empty cache, and with no trace of the trees."""
    data = program.read_bytes()
    assert [tree for tree in (ROOT, BUILD) if f"{tree}/".encode() in data] == []
    assert f"{BUILD}/" not in call("env", "--unset=LD_PRELOAD", "ldd", program, folder=folder)
    work = folder / "un dossier à part"
    work.mkdir()
    call(program, "new", "sine-wave", folder=work)
    cache = f"WEFT_CACHE={folder}/cache"
    assert "Finished" in call("env", cache, program, "run", "sine-wave.toml", folder=work)
    (work / "flow.toml").write_text(BENT_2D)
    assert "Finished" in call(program, "run", "flow.toml", folder=work)


def build_own_program(source, folder, *options):
    call("cmake", "-S", source, "-B", "built", "-G", "Ninja", *options, folder=folder)
    call("cmake", "--build", "built", "--target", "own_program", folder=folder)
    return folder / "built/own_program"


def test_an_installed_weft_can_be_moved_and_built_on(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", "first", folder=tmp_path)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert_runs_alone(prefix / "bin/weft", tmp_path)

    source = prefix / "share/doc/weft/examples/own-program"
    program = build_own_program(source, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "energy" in call(program, folder=tmp_path)
    assert "energy" in call("mpirun", "-n", "2", program, folder=tmp_path)

    call(prefix / "bin/weft", "new", "cavity", folder=tmp_path)
    library = next(prefix.rglob("libweft.so"))
    for page in ("library", "own-kernels"):
        (tmp_path / "page.cpp").write_text(blocks(page, "cpp")[0][1])
        options = [f"-I{prefix}/include", library, f"-Wl,-rpath,{library.parent}"]
        call("c++", "-std=c++20", "page.cpp", *options, folder=tmp_path)
        call("./a.out", folder=tmp_path)

    symbols = call("nm", "--dynamic", "--defined-only", "--demangle", library, folder=tmp_path)
    assert "weft::Run::advance" in symbols
    assert "weft::Communicator" not in symbols


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian")
def test_the_debian_package_names_its_dependencies_and_runs(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", folder=tmp_path)
    (package,) = tmp_path.glob("weft_*.deb")
    needs = call("dpkg-deb", "--field", package, "Depends", folder=tmp_path)
    names = ["g++", "libmpich" if IS_MPICH else "libopenmpi", "libhdf5", "libcairo", "fonts-dejavu"]
    assert [name for name in names if name not in needs] == []
    call("dpkg-deb", "--extract", package, "root", folder=tmp_path)
    assert_runs_alone(tmp_path / "root/usr/bin/weft", tmp_path)


def test_the_program_is_built_for_any_processor_of_its_kind():
    commands = call("ninja", "-t", "commands", "weft", folder=BUILD)
    assert "weft_elements" in commands
    assert [flag for flag in ("-march", "-mavx", "-mcpu") if flag in commands] == []


@pytest.mark.slow
def test_a_project_fetches_a_clone_and_that_clone_installs(tmp_path):
    source = tmp_path / "project"
    source.mkdir()
    shutil.copy(ROOT / "examples/own-program/own_program.cpp", source)
    recipe = blocks("library", "cmake")[1][1]
    commit = call("git", "rev-parse", "HEAD", folder=ROOT).strip()
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(consumer CXX)\n"
        "add_executable(own_program own_program.cpp)\n"
        + recipe.replace("URL", ROOT.as_uri()).replace("COMMIT", commit)
    )
    assert "energy" in call(build_own_program(source, tmp_path), folder=tmp_path)

    call("cmake", "--build", "built", folder=tmp_path)
    call("cmake", "--install", "built", "--prefix", "installed", folder=tmp_path)
    shutil.rmtree(tmp_path / "built")
    assert_runs_alone(tmp_path / "installed/bin/weft", tmp_path)
