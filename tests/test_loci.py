"""Many loci: from folders and matrices, through a store, to the terminal."""

import csv
import gzip
import io
import re
import shutil
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phylosweep
from phylosweep.analyses import select as selecting
from phylosweep.analyses.support import SupportAnalysis
from phylosweep.formats.trees import parse_tree
from phylosweep.sources.files import FileSettings
from phylosweep.sources.listing import alignment_files
from phylosweep.sweep import workers
from phylosweep.sweep.tasks import Report
from phylosweep_core.trees.splits import splits
from phylosweep_core.trees.topology import on_taxa
from phylosweep_dashboard.catalogue import STUDIES
from phylosweep_store.database import open_reader
from tests.core.sample_data import simulated
from tests.dashboard.pages import Walk
from tests.sweep.damage import DAMAGE
from tests.sweep.samples import HKY, write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

TREE = "((a:.2,b:.2):.1,(c:.2,d:.2):.1,(e:.2,f:.2):.1);"
BLOCKS = "DNA, one = 1-150\nDNA, two = 151-300\\3\nDNA, wide = 101-260\n"


def write(name, rows):
    Path(name).write_text("".join(f">{taxon}\n{row}\n" for taxon, row in rows.items()))
    return name


def sql(query):
    return phylosweep.sql(query, db="s.db").to_numpy().tolist()


@pytest.fixture
def matrix():
    """Taxon f has no data in the first block."""
    alignment = phylosweep.simulate(tree=TREE, model=HKY, sites=300)
    rows = dict(zip(alignment.taxa, alignment.sequences(), strict=True))
    rows["f"] = "?" * 150 + rows["f"][150:]
    write("m.fasta", rows)
    Path("m.part").write_text(BLOCKS)
    return rows


@pytest.fixture
def fitted(monkeypatch):
    """The numbers of sites of the loci that are fitted from now on."""
    sizes, run = [], selecting.SelectAnalysis.run

    def counting(self, bench, key):
        sizes.append(bench.dataset.alignment.n_sites)
        return run(self, bench, key)

    monkeypatch.setattr(selecting.SelectAnalysis, "run", counting)
    return sizes


def test_ten_broken_loci_give_ten_reasons_and_the_rest_give_results(command):
    for number in range(22):
        path = Path(write_alignment(f"loci/g{number:02}.fasta", n_sites=60, seed=number))
        if number < len(DAMAGE):
            path.write_bytes(DAMAGE[number](path.read_bytes()))
    finished = command("select loci --models JC,K80 --db s.db --workers 1")
    assert finished.status == 1 and "10 of 22 alignments failed" in finished.err
    assert re.findall(r"(?m)^loci/g(\d+)", finished.out) == [str(n) for n in range(10, 22)]
    assert re.findall(r"(?m)^  loci/g(\d+)", finished.err) == [f"{n:02}" for n in range(10)]
    assert "Unexpected" not in finished.err
    assert sql("SELECT count(DISTINCT dataset) FROM model_selections") == [[12]]
    assert sql("SELECT count(DISTINCT reason) FROM task_failures") == [[10]]


def test_a_block_gives_what_a_file_of_its_own_would(matrix, caplog):
    own = [
        write("one", {taxon: row[:150] for taxon, row in matrix.items() if taxon != "f"}),
        write("two", {taxon: row[150::3] for taxon, row in matrix.items()}),
        write("wide", {taxon: row[100:260] for taxon, row in matrix.items()}),
    ]
    cut = phylosweep.select("m.fasta", partitions="m.part", models="JC,HKY").fits
    assert cut.equals(phylosweep.select(own, models="JC,HKY").fits)
    plain = cut[cut.model == "JC"]
    assert plain[["n_sites", "n_parameters"]].to_numpy().tolist() == [[150, 7], [50, 9], [160, 9]]
    assert "1 of 3 loci have only gaps" in caplog.text
    assert "27 of its 300 sites are in no locus" in caplog.text
    assert "87 of its 300 sites are in several loci" in caplog.text


@given(st.data())
def test_each_locus_has_its_blocks_columns_and_the_taxa_with_data(data):
    n_sites = data.draw(st.integers(1, 12))
    rows = st.text("AC-", min_size=n_sites, max_size=n_sites)
    rows = data.draw(st.fixed_dictionaries(dict.fromkeys(["a b", "c", "d"], rows)))
    ends = st.lists(st.integers(1, n_sites + 1), min_size=2, max_size=2).map(sorted)
    blocks = data.draw(st.lists(st.tuples(ends, st.integers(1, 3)), min_size=1, max_size=3))
    with TemporaryDirectory() as folder:
        write(f"{folder}/m", rows)
        lines = (f"DNA, {at}x = {a}-{b}\\{step}\n" for at, ((a, b), step) in enumerate(blocks))
        Path(folder, "p").write_text("".join(lines))
        recipes = FileSettings("m", "dna", "p").resolve(Path(folder)).recipes(1)
    for recipe, ((first, last), step) in zip(recipes, blocks, strict=True):
        cut = {taxon: row[first - 1 : last : step] for taxon, row in rows.items()}
        expected = {taxon: row for taxon, row in cut.items() if row.strip("-")}
        if expected and max(range(first, last + 1, step)) <= n_sites:
            alignment = recipe.load().alignment
            assert dict(zip(alignment.taxa, alignment.sequences(), strict=True)) == expected
        else:
            with pytest.raises(phylosweep.PhylosweepError, match=f'block "{recipe.name}"'):
                recipe.load()


def test_a_study_of_a_matrix_stores_each_block_alone_and_replays_it(matrix):
    Path("m.part").write_text(BLOCKS + "DNA, late = 290-400\n")
    text = 'name="s"\ndata.files="m.fasta"\ndata.partitions="m.part"\nanalyses.select.models="JC"'
    summary = phylosweep.run(write_study(text=text), db="s.db", workers=1)
    assert summary.n_computed == 3 and "has 300 sites, so not 290-400" in min(summary.failures)
    Path("m.fasta").unlink(), Path("m.part").unlink()
    [[number]] = sql("SELECT dataset_id FROM model_fits WHERE dataset = 'one'")
    again = phylosweep.replay(number, db="s.db")
    assert again.matches and again.alignment.sequences() == [matrix[x][:150] for x in "abcde"]


def test_a_nexus_file_is_its_own_partition_file_and_may_mix_genes_and_proteins(matrix, caplog):
    protein = simulated("LG", 6, 100, seed=1)[0].sequences()
    rows = "".join(f"{x} {matrix[x][150:]}{row}\n" for x, row in zip(matrix, protein, strict=True))
    Path("m.nex").write_text(
        "#NEXUS\nbegin data; dimensions ntax=6 nchar=250; format datatype=protein;\n"
        f"matrix\n{rows};\nend;\nbegin sets; charset gene = 1-150; charset product = 151-.; end;"
    )
    loaded = {
        r.name: r.load() for r in FileSettings("m.nex", None, "m.nex").resolve(Path()).recipes(1)
    }
    found = {name: (x.record.alphabet, x.record.n_sites) for name, x in loaded.items()}
    assert found == {"gene": ("dna", 150), "product": ("protein", 100)}
    assert 'read as DNA: "gene"' in caplog.text


def blocks_of(rows, lines):
    Path("m.part").write_text("\n".join(lines))
    return {
        r.name: r for r in FileSettings(write("m", rows), None, "m.part").resolve(Path()).recipes(1)
    }


@pytest.mark.parametrize("mark", ["E", "!", "\u2013"])
def test_an_illegal_character_fails_only_its_block(matrix, mark):
    matrix["c"] = matrix["c"][:279] + mark + matrix["c"][280:]
    Path("m.part").write_text("one = 1-150\ntwo = 151-300")
    results = phylosweep.select(write("m.fasta", matrix), partitions="m.part", models="JC")
    assert [each.name for each in results.datasets] == ["one"]
    assert f'm.fasta, line 6: "c" has "{mark}" at site 280' in results.failures["two"]


@pytest.mark.parametrize("n_residues", [20, 600])
def test_each_block_has_its_own_alphabet(matrix, caplog, n_residues):
    protein = simulated("LG", 6, n_residues, seed=1)[0].sequences()
    genes = {taxon: row.replace("?", "N") for taxon, row in matrix.items()}
    rows = {
        x: f"{row[:150]}{row[150:].replace('T', 'U')}{row[150:299]}{'E' if x == 'b' else 'A'}{own}"
        for (x, row), own in zip(genes.items(), protein, strict=True)
    }
    found = blocks_of(rows, ["dna = 1-150", "rna = 151-300", "typo = 301-450", "product = 451-."])
    assert found["dna"].load().alignment.taxa == (*"abcde",)
    assert found["rna"].load().alignment.sequences() == [row[150:] for row in genes.values()]
    assert found["product"].load().alignment.sequences() == protein
    assert ("DNA: " if n_residues > 300 else 'protein: "product"') in caplog.text
    with pytest.raises(phylosweep.PhylosweepError, match='"b" has "E" at site 450'):
        found["typo"].load()


def test_a_link_to_a_locus_that_has_gone_is_a_failure():
    write_alignment("loci/a.fa"), Path("loci/b.fa").symlink_to("gone.fa")
    assert "b.fa: No such file" in phylosweep.check("loci").failures["b.fa"]


def test_a_stored_alignment_is_read_without_warnings_about_a_temporary_file(command, matrix):
    write("dotted.fa", {taxon: f".{row[151:]}" for taxon, row in matrix.items()})
    assert "read as a gap" in command("select dotted.fa --models JC --db s.db").err
    assert "read as a gap" not in command("models --for iqtree --db s.db").err


def test_the_verdict_says_when_the_sites_are_too_predictable():
    alignment = simulated("K80{20}", 20, 300, 1)[0]
    [verdict] = phylosweep.adequacy(alignment, model="K80{5}", samples=39).verdicts.values()
    assert "is rejected" in verdict and "more predictable" in verdict


def test_a_failed_block_is_named_however_short_its_name(command, matrix):
    write("m.fasta", matrix | {"a": "!" + matrix["a"][1:]})
    Path("m.part").write_text("1 = 1-150\n2 = 151-300")
    assert "\n  1: m.fasta, line 2" in command("select m.fasta --partitions m.part --models JC").err


def test_each_warning_is_given_once(command, matrix):
    Path("loci").mkdir(), Path("loci/README").touch()
    for name in "xy":
        write(f"loci/{name}.fa", {taxon: f".{row[151:]}" for taxon, row in matrix.items()})
    drawn = f"support loci --method jackknife --replicates 10 --tree '{TREE}'"
    for line in ("models loci --for iqtree --models JC", drawn):
        said = command(line).err
        assert said.count("README") == said.count('x.fa: "." is read as a gap') == 1


@pytest.mark.parametrize("name", ["select", "adequacy --samples 39", "disagreement"])
def test_the_commands_on_loci_say_the_same_of_the_tree_and_the_store(command, matrix, name):
    write("few", {taxon: matrix[taxon] for taxon in "abce"})
    line = f"{name} few --models JC,K80 --tree '{TREE}' --db s.db"
    assert 'pruned to those of "few"' in command(line).err
    assert "already had the fits of 1 of 1" in command(line).err


def test_what_else_lies_in_a_folder_is_left_out_by_name(command):
    content = Path(write_alignment("loci/a.txt")).read_bytes()
    Path("loci/b.gz").write_bytes(gzip.compress(content))
    others = {
        "README.txt": "# Loci\n> from 2019",
        "all.part": BLOCKS,
        "sets.nex": "#NEXUS\nbegin sets; charset a = 1-9; end;",
        "trees.nex": f"#NEXUS\nbegin trees; tree t = {TREE} end;",
        "species.tre": TREE,
        "figure.pdf": "%PDF\0",
    }
    for name, text in (others | {"c.txt": "ACGT", "d.nex": "#NEXUS\nbegin da"}).items():
        Path("loci", name).write_text(text)
    finished = command("select loci --models JC")
    note, _, failures = finished.err.partition("2 of 4 alignments failed")
    assert all(name in note for name in others) and "c.txt" in failures and "d.nex" in failures
    assert "None of these is an alignment" in command("select loci/*.tre loci/*.pdf").err
    assert "divides one matrix" in command("select loci --partitions loci/all.part").err


def test_one_tree_is_pruned_to_each_locus(matrix, caplog):
    write("stranger", matrix | {"z": matrix["a"]})
    write("few", {taxon: matrix[taxon] for taxon in "abce"})
    odd = "((a,c),(b,e),(d,f));"
    results = phylosweep.select(["few", "m.fasta", "stranger"], tree=odd, models="JC")
    for found, expected in zip(results.fits.tree, ["((a,c),(b,e));", odd], strict=True):
        tree = parse_tree(found, "")
        assert set(splits(tree)) == set(splits(on_taxa(parse_tree(expected, ""), tree.taxa)))
    assert 'pruned to those of "few"' in caplog.text and '"z"' in results.failures["stranger"]
    write("small", {taxon: matrix[taxon] for taxon in "abc"} | {"z": matrix["d"]})
    with pytest.raises(phylosweep.PhylosweepError, match=r'Missing from [^:]*: "z"\. Add to the'):
        phylosweep.select("small", tree=odd, models="JC")


def test_a_second_call_fits_only_what_is_missing_and_prints_it_all(command, fitted, monkeypatch):
    for size in (100, 110, 120):
        write_alignment(f"loci/g{size}.fa", n_sites=size)
    line = "select loci --models JC,K80,HKY+G --format csv --criterion"
    expected = command(f"{line} bic,dt").out
    with monkeypatch.context() as patch:
        run_here = workers.run_here

        def stopping(work, n_threads):
            if work.recipe.name == "loci/g120.fa":
                raise KeyboardInterrupt
            return run_here(work, n_threads)

        patch.setattr(workers, "run_here", stopping)
        stopped = command(f"{line} bic --db s.db")
        assert stopped.status == 130 and "same command again" in stopped.err
    fitted.clear()
    finished = command(f"{line} bic,dt --db s.db")
    assert fitted == [120] and "2 of 3 loci" in finished.err
    chosen = "SELECT count(*) FROM model_selections WHERE criterion = 'dt'"
    assert sql(chosen) == [[3]]
    found, fresh = ([*csv.DictReader(io.StringIO(each))] for each in (finished.out, expected))
    shown = itemgetter("n_sites", "fitted_model", "bic", "dt")
    assert [*map(shown, found)] == [*map(shown, fresh)]


def test_a_studys_protein_fits_are_described_in_full_when_select_reuses_them(fitted):
    write_alignment("p.fa", "LG", n_taxa=4, n_sites=80)
    text = 'name="s"\ndata.files="p.fa"\nanalyses.select.models="LG,WAG+F"'
    phylosweep.run(write_study(text=text), db="s.db", workers=1)
    reused = phylosweep.select("p.fa", models="LG,WAG+F", db="s.db").fits.fitted_model
    assert not fitted
    assert [*reused] == [*phylosweep.select("p.fa", models="LG,WAG+F").fits.fitted_model]


def test_only_an_edit_of_the_same_file_displaces_a_result(folder, monkeypatch):
    def select(place, file="g.fa"):
        monkeypatch.chdir(folder / place)
        [result] = phylosweep.select(file, models="JC", db=folder / "s.db").datasets
        monkeypatch.chdir(folder)
        return result.name

    write_alignment("x/g.fa", n_sites=100), write_alignment("y/g.fa", n_sites=110)
    write_alignment("z/g.fa", n_sites=120)
    assert [select("x"), select("y"), select("x", "../z/g.fa")] == ["g.fa", "y/g.fa", "z/g.fa"]
    write_alignment("x/g.fa", n_sites=130)
    assert select(".", "x/g.fa") == "g.fa"
    shutil.move("y", "moved"), Path("moved/y").mkdir(), shutil.move("moved/g.fa", "moved/y")
    assert select("moved", "y/g.fa") == "y/g.fa"
    assert sql("SELECT study, dataset, n_sites FROM model_fits ORDER BY 3") == [
        ["select@1", "g.fa", 100],
        ["select", "y/g.fa", 110],
        ["select", "z/g.fa", 120],
        ["select", "g.fa", 130],
    ]


def test_the_terminal_and_the_first_page_mark_the_same_disagreements(command):
    for seed in range(5):
        write_alignment(f"loci/g{seed}.fa", "K80{1.6}+G4{2}", n_sites=150, seed=seed)
    out = command("select loci --models JC,K80,JC+G,K80+G --criterion bic,aic --db s.db").out
    pairs = """SELECT a.dataset, b.selected_model, a.selected_model FROM model_selections a
        JOIN model_selections b USING (dataset) WHERE a.criterion = 'aic' AND b.criterion = 'bic'"""
    expected = [(name, bic, aic + " *" * (aic != bic)) for name, bic, aic in sorted(sql(pairs))]
    assert re.findall(r"(?m)^(loci/\S+) +6 +150 +(\S+) +[\d.]+ +(.*)", out) == expected
    differs = ["*" in row[2] for row in expected]
    assert 0 < sum(differs) < 5 and f"disagree on {sum(differs)} of 5 loci" in out
    page = Walk(open_reader("s.db"), STUDIES, "select")
    sentence, table, tally = page.tab(next(iter(page.tabs)))
    assert f"disagree on {sum(differs)} of 5 loci" in sentence.text
    assert table.shaded == {"AIC": differs} and [*map(bool, table.rows["Differ in"])] == differs
    for bic, aic, kind in table.rows[["BIC", "AIC", "Differ in"]].to_numpy():
        assert (kind in ("matrix", "both")) == (bic[0] != aic[0])
        assert (kind in ("site rates", "both")) == (("+G" in bic) != ("+G" in aic))
    assert dict(tally.rows[["Chosen model", "BIC"]].to_numpy())[expected[0][1]] == sum(
        row[1] == expected[0][1] for row in expected
    )


def test_support_on_many_loci_is_that_of_each_and_is_not_run_twice(command, matrix, monkeypatch):
    write("wide", {taxon: row[100:260] for taxon, row in matrix.items()})
    Path("m.part").write_text(BLOCKS + "DNA, dull = 1\n")
    line = "support m.fasta --partitions m.part --method jackknife --replicates 20 --db s.db"
    finished = command(f"{line} -o trees.nwk")
    assert finished.status == 1 and 'block "dull"' in finished.err
    assert re.findall(r"(?m)^(\w+) +(\d) +(\d+) ", finished.out) == [
        ("one", "5", "150"), ("two", "6", "50"), ("wide", "6", "160"),
    ]  # fmt: skip
    options = {"method": "jackknife", "replicates": 20}
    alone = phylosweep.support("wide", **options, db="s.db")
    assert Path("trees.nwk").read_text().splitlines()[2] == alone.tree
    drawn = phylosweep.support("wide", **options, tree=TREE).tree
    monkeypatch.delattr(SupportAnalysis, "estimate")
    assert phylosweep.support("wide", **options, db="s.db").tree == alone.tree
    command(f"{line} --tree '{TREE}' -o trees/")
    assert Path("trees/wide.nwk").read_text() == drawn + "\n"
    assert sorted(parse_tree(Path("trees/one.nwk").read_text(), "").taxa) == [*"abcde"]
    assert "is the partition file" in command(f"{line} -o m.part").err


@pytest.mark.parametrize(("seconds", "n_here"), [(0.1, 50), (0.6, 2)])
def test_a_cluster_starts_only_for_work_that_is_worth_one(monkeypatch, seconds, n_here):
    here = []
    monkeypatch.setattr(workers, "run_here", lambda x, _: here.append(x) or Report([x], seconds))
    monkeypatch.setattr(workers.Workers, "run", lambda _, work, n: [Report([*work], 0)])
    reports = workers.Workers(2).run_thriftily(iter(range(50)), 50)
    assert [x for each in reports for x in each.outcomes] == [*range(50)] and len(here) == n_here


def test_a_file_of_nexus_trees_does_not_make_its_extension_an_alignments():
    write_alignment("loci/a.fasta")
    Path("loci/beast.tre").write_text("#NEXUS\nbegin trees; tree t = (a,b,c); end;")
    Path("loci/raxml.tre").write_text("(a,b,c);")
    assert [each.name for each in alignment_files(["loci"], Path())] == ["a.fasta"]


def test_a_tree_that_replaces_a_private_file_is_private():
    (output := Path("t.nwk")).touch(0o600)
    phylosweep.support(write_alignment("a.fasta"), method="jackknife", replicates=5, output=output)
    assert output.read_text().startswith("(") and output.stat().st_mode & 0o777 == 0o600
