"""The tests of Luo et al. (2010), and the summary of Lefort et al. (2017), for any study."""
