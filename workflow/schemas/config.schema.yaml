# Generated from workflow/scoresheet/core/config.py by `make reference`.
$schema: https://json-schema.org/draft/2020-12/schema
$ref: '#/$defs/Config'
$defs:
  Config:
    title: Config
    description: Scoresheet's config. Every key is optional.
    type: object
    properties:
      columns:
        $ref: '#/$defs/Columns'
        default: {}
      positive:
        description: The label of the positive class.
        anyOf:
        - type: string
        - type: integer
        - type: number
        - type: boolean
        - type: 'null'
        default: null
      values:
        $ref: '#/$defs/Values'
        default:
          label:
            positive: []
            negative: []
          result:
            positive: []
            negative: []
            missing: []
      classes:
        $ref: '#/$defs/Classes'
        default:
          positive: null
          negative: null
      gold:
        description: A file that holds the truth.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      extract:
        description: A regular expression that finds the answer within a result cell.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      threshold:
        description: 'With scores alone, the least that counts as positive: 0.5 for probabilities.'
        anyOf:
        - type: number
        - type: 'null'
        default: null
      encoding:
        description: A Python codec, if not UTF-8, UTF-16, UTF-32 or Windows-1252.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      results:
        description: The folder of the `*_results.csv` files.
        type: string
        minLength: 1
        default: results
      reports:
        description: The folder to write to.
        type: string
        pattern: ^[^{}<>]+$
        default: reports
      inputs:
        description: Files, folders, globs or path patterns, in place of `results`.
        type: array
        items:
          type: string
          minLength: 1
        default: []
      exclude:
        description: Runs to leave out, by names or patterns.
        type: array
        items:
          type: string
          minLength: 1
        default: []
      overrides:
        description: Settings for some runs only. Later entries win.
        type: array
        items:
          $ref: '#/$defs/Override'
        default: []
      missing:
        description: 'What a missing prediction counts as: `wrong`, or `negative` in NL2FOL''s files.'
        anyOf:
        - enum:
          - drop
          - negative
          - positive
          - wrong
        - type: 'null'
        default: null
      intervals:
        $ref: '#/$defs/Intervals'
        default:
          method: bayesian
          level: 0.95
          draws: 10000
      seed:
        description: Seeds the resampling and the random baseline.
        type: integer
        minimum: 0
        maximum: 4294967295
        default: 0
      slices:
        description: Further columns to break the scores down by.
        type: array
        items:
          type: string
          minLength: 1
        default: []
      ranking:
        $ref: '#/$defs/Ranking'
        default:
          metric: null
          alpha: 0.05
          all_pairs_up_to: 50
          reference: null
      datasets:
        $ref: '#/$defs/Naming'
      gate:
        description: Conditions that decide the exit status.
        type: array
        items:
          $ref: '#/$defs/Condition'
        default: []
      tables:
        description: Tables for a paper, by the name of their files.
        type: object
        propertyNames:
          pattern: ^[^./\\\x00][^/\\\x00]{0,99}$
        additionalProperties:
          $ref: '#/$defs/Table'
        default: {}
      figures:
        description: Formats for each figure besides PNG.
        type: array
        items:
          enum:
          - pdf
          - png
          - svg
        default: []
      page:
        $ref: '#/$defs/Page'
        default:
          items: true
      limits:
        $ref: '#/$defs/Limits'
        default:
          file_mb: 2000.0
          cell_mb: 10.0
          rows: 50000000
          columns: 5000
          nesting: 32
          classes: 1000
          runs: 5000
          slice_values: 20000
    required: []
    additionalProperties: false
  Columns:
    title: Columns
    type: object
    properties:
      label:
        description: The truth.
        type: string
        minLength: 1
      result:
        description: The prediction. A list, or a pattern with `{system}`, gives a run for each column.
        anyOf:
        - type: string
          minLength: 1
        - type: array
          items:
            type: string
            minLength: 1
        - type: 'null'
      score:
        description: 'Probabilities or logits: one column, a list, or a pattern with `{class}` or `{system}`.'
        anyOf:
        - type: string
          minLength: 1
        - type: array
          items:
            type: string
            minLength: 1
        - type: 'null'
      grade:
        description: A grade from 0 to 1, in place of classes.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      text:
        description: The item's text, which identifies it.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      id:
        description: Identifies the item in place of its text.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      type:
        description: The type of a positive item. The first non-empty of these columns wins.
        type: array
        items:
          type: string
          minLength: 1
      system:
        description: The system that a row belongs to.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      dataset:
        description: The dataset that a row belongs to.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      seed:
        description: The seed. A system has a run for each.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      fold:
        description: The fold. All folds make one run.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      sample:
        description: Which of several answers to an item a row is.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
      cluster:
        description: Groups items that were sampled together, as one patient's images are.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
    required: []
    additionalProperties: false
  Values:
    title: Values
    type: object
    properties:
      label:
        $ref: '#/$defs/ValueMap'
        default:
          positive: []
          negative: []
      result:
        $ref: '#/$defs/AnswerMap'
        default:
          positive: []
          negative: []
          missing: []
    required: []
    additionalProperties: false
  ValueMap:
    title: ValueMap
    type: object
    properties:
      positive:
        description: The cells of the positive class.
        type: array
        items:
          anyOf:
          - type: string
          - type: integer
          - type: number
          - type: boolean
        default: []
      negative:
        description: The cells of the negative class.
        type: array
        items:
          anyOf:
          - type: string
          - type: integer
          - type: number
          - type: boolean
        default: []
    required: []
    additionalProperties: false
  AnswerMap:
    title: AnswerMap
    type: object
    properties:
      positive:
        description: The cells of the positive class.
        type: array
        items:
          anyOf:
          - type: string
          - type: integer
          - type: number
          - type: boolean
        default: []
      negative:
        description: The cells of the negative class.
        type: array
        items:
          anyOf:
          - type: string
          - type: integer
          - type: number
          - type: boolean
        default: []
      missing:
        description: Further markers of a failure.
        type: array
        items:
          anyOf:
          - type: string
          - type: integer
          - type: number
          - type: boolean
        default: []
    required: []
    additionalProperties: false
  Classes:
    title: Classes
    type: object
    properties:
      positive:
        description: What the outputs call the positive class.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      negative:
        description: What they call the negative one.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
    required: []
    additionalProperties: false
  Override:
    title: Override
    type: object
    properties:
      columns:
        $ref: '#/$defs/Columns'
        default: {}
      positive:
        description: The label of the positive class.
        anyOf:
        - type: string
        - type: integer
        - type: number
        - type: boolean
        - type: 'null'
        default: null
      values:
        $ref: '#/$defs/Values'
        default:
          label:
            positive: []
            negative: []
          result:
            positive: []
            negative: []
            missing: []
      classes:
        $ref: '#/$defs/Classes'
        default:
          positive: null
          negative: null
      gold:
        description: A file that holds the truth.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      extract:
        description: A regular expression that finds the answer within a result cell.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      threshold:
        description: 'With scores alone, the least that counts as positive: 0.5 for probabilities.'
        anyOf:
        - type: number
        - type: 'null'
        default: null
      encoding:
        description: A Python codec, if not UTF-8, UTF-16, UTF-32 or Windows-1252.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      runs:
        description: A run's name, or a pattern with `*` and `?`.
        type: string
      system:
        description: The system that these runs belong to.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      dataset:
        description: The dataset that they belong to.
        anyOf:
        - type: string
          pattern: ^[^./\\\x00][^/\\\x00]{0,99}$
        - type: 'null'
        default: null
    required:
    - runs
    additionalProperties: false
  Intervals:
    title: Intervals
    type: object
    properties:
      method:
        description: '`percentile` is the classic bootstrap, for matching published numbers.'
        enum:
        - bayesian
        - percentile
        default: bayesian
      level:
        description: The coverage aimed at.
        type: number
        minimum: 0.5
        exclusiveMaximum: 1
        default: 0.95
      draws:
        description: The number of resamples.
        type: integer
        minimum: 100
        maximum: 1000000
        default: 10000
    required: []
    additionalProperties: false
  Ranking:
    title: Ranking
    type: object
    properties:
      metric:
        description: Any metric, by its name in `metrics.json`. By default `f1_score`, or else `accuracy`
          or `roc_auc`.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      alpha:
        description: The significance level, after Holm's correction.
        type: number
        exclusiveMinimum: 0
        maximum: 0.5
        default: 0.05
      all_pairs_up_to:
        description: With more in a dataset, each is compared with the leader only.
        type: integer
        minimum: 2
        default: 50
      reference:
        description: The system, or run, that an ablation is measured against.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
    required: []
    additionalProperties: false
  Naming:
    title: Naming
    type: object
    properties:
      words:
        description: Words in run names that name a dataset. An inner list gives spellings of one.
        type: array
        items:
          anyOf:
          - type: string
            pattern: ^[^./\\\x00][^/\\\x00]{0,99}$
          - type: array
            items:
              type: string
              pattern: ^[^./\\\x00][^/\\\x00]{0,99}$
            minItems: 1
        default:
        - logic
        - - logicclimate
          - logic_climate
          - logic-climate
          - climate
        - folio
        - nli
        - combined
      rename:
        description: New names, by a dataset's present name or the name of one of its runs.
        type: object
        additionalProperties:
          type: string
          pattern: ^[^./\\\x00][^/\\\x00]{0,99}$
        default: {}
    required: []
    additionalProperties: false
  Condition:
    title: Condition
    type: object
    properties:
      runs:
        description: 'The runs to check: a name, or a pattern.'
        type: string
        default: '*'
      metric:
        description: By default, the ranking metric.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      minimum:
        description: The lowest score that passes.
        anyOf:
        - type: number
        - type: 'null'
        default: null
      maximum:
        description: The highest, where lower is better.
        anyOf:
        - type: number
        - type: 'null'
        default: null
      not_worse_than:
        description: The run that they may not be significantly worse than.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      margin:
        description: 'With `not_worse_than`: they must be shown to be no worse by more than this.'
        anyOf:
        - type: number
          minimum: 0
        - type: 'null'
        default: null
      answered:
        description: The share of the items that each of them must answer.
        anyOf:
        - type: number
          minimum: 0
          maximum: 1
        - type: 'null'
        default: null
    required: []
    additionalProperties: false
  Table:
    title: Table
    type: object
    properties:
      rows:
        description: Systems or runs, in order. By default, every system.
        type: array
        items:
          anyOf:
          - type: string
            minLength: 1
          - $ref: '#/$defs/TableRow'
        default: []
      datasets:
        description: 'A group of columns each: a list, or headings with the datasets under each.'
        anyOf:
        - type: array
          items:
            type: string
            minLength: 1
        - type: object
          additionalProperties:
            anyOf:
            - type: string
              minLength: 1
            - type: array
              items:
                type: string
                minLength: 1
        default: []
      metrics:
        description: By default, the ranking metric.
        type: array
        items:
          type: string
          minLength: 1
        default: []
      decimals:
        description: The digits after the point.
        type: integer
        minimum: 0
        maximum: 6
        default: 3
      intervals:
        description: Whether to print each score's interval.
        type: boolean
        default: false
      caption:
        description: Plain text, to which the method is added.
        type: string
        default: ''
      label:
        description: For LaTeX's `\ref`.
        anyOf:
        - type: string
          pattern: ^[A-Za-z0-9:._-]+$
        - type: 'null'
        default: null
    required: []
    additionalProperties: false
  TableRow:
    title: TableRow
    type: object
    properties:
      system:
        description: The system in this row.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      runs:
        description: Or its runs, by names or patterns.
        type: array
        items:
          type: string
          minLength: 1
        default: []
      name:
        description: What the table calls it.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
      group:
        description: A heading that adjacent rows share.
        anyOf:
        - type: string
          minLength: 1
        - type: 'null'
        default: null
    required: []
    additionalProperties: false
  Page:
    title: Page
    type: object
    properties:
      items:
        description: '`false` leaves items'' texts and rows out, for a report to publish.'
        type: boolean
        default: true
    required: []
    additionalProperties: false
  Limits:
    title: Limits
    type: object
    properties:
      file_mb:
        description: The size of a file, unpacked.
        type: number
        exclusiveMinimum: 0
        default: 2000.0
      cell_mb:
        description: A cell's length, in millions of characters. A line may be ten times that.
        type: number
        exclusiveMinimum: 0
        maximum: 2000
        default: 10.0
      rows:
        description: The rows of a file.
        type: integer
        minimum: 1
        default: 50000000
      columns:
        description: The columns of a file.
        type: integer
        minimum: 1
        default: 5000
      nesting:
        description: The depth of nested fields.
        type: integer
        minimum: 1
        maximum: 200
        default: 32
      classes:
        description: The classes of a run.
        type: integer
        minimum: 1
        maximum: 30000
        default: 1000
      runs:
        description: The number of result files, and of runs in one.
        type: integer
        minimum: 1
        default: 5000
      slice_values:
        description: The distinct values in a column to slice by.
        type: integer
        minimum: 1
        default: 20000
    required: []
    additionalProperties: false
