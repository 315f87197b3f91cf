# The quick campaign: one neural potential on four small boundaries, on every track.
potentials:
  - chgnet-0.3.0
select:
  ids:
    - Cu_fcc_S3_twist_111_111
    - Cu_fcc_S5_tilt_100_0m21
    - W_bcc_S3_tilt_110_1m1m2
    - W_bcc_S3_twist_111_111
