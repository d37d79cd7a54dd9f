"""Users' files: alignments, partitions, trees and amino-acid matrices."""
