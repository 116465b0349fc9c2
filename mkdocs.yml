site_name: lvqkit
site_dir: build/site
use_directory_urls: false  # so that the pages also open from a folder
hooks: [docs/_site/hook.py]
exclude_docs: |
  *.py
  __pycache__/
watch: [README.md, examples, src]

theme:
  name: readthedocs
  highlightjs: false  # it would come from a CDN
  navigation_depth: 3
extra_css: [_site/code.css, _site/style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/_site/ungroup.py]
            filters: ["!^_", "^__call__$", "!^(inputs|input_schema|covariate_names|row_name|without_rows)$"]
            heading_level: 1
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

# The hook writes index.md and examples.md, and adds the API reference at the end.
nav:
  - Home: index.md
  - Begin:
      - getting-started.md
      - results.md
      - glossary.md
  - Your study:
      - study.md
      - prognosis.md
      - grades-and-amounts.md
      - omics.md
      - subjects.md
      - centres.md
      - assays.md
      - questions.md
      - plan.md
  - Reference:
      - tables.md
      - command-line.md
      - files.md
      - choosing-a-model.md
      - python.md
      - examples.md
      - dask.md
      - migration.md
      - model-files.md
      - method.md
  - Benchmarks:
      - selection.md
      - designs.md
      - accuracy.md
      - performance.md
      - reproduction.md
  - Contributing:
      - architecture.md
      - extending/metric.md
      - extending/loss.md
      - extending/penalty.md
      - extending/file-layout.md
